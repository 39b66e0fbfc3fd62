libcore_a_SOURCES += \
	consumer/pool/dispatcher.c \
	consumer/pool/ear.c \
	consumer/pool/ear.h \
	consumer/pool/look.c \
	consumer/pool/look.h \
	consumer/pool/lookout.c \
	consumer/pool/lookout.h \
	consumer/pool/manager.h \
	consumer/pool/post.c \
	consumer/pool/post.h \
	consumer/pool/residents.c \
	consumer/pool/supervisor.c \
	consumer/pool/supervisor.h \
	consumer/pool/team.c \
	consumer/pool/team.h \
	consumer/pool/visitor.c \
	consumer/pool/visitor.h
