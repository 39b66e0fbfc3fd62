libcore_a_SOURCES += \
	server/access.c \
	server/access.h \
	server/address.c \
	server/address.h \
	server/answer.c \
	server/answer.h \
	server/api.c \
	server/assets.c \
	server/client.c \
	server/client.h \
	server/convoy.c \
	server/convoy.h \
	server/freshness.c \
	server/freshness.h \
	server/history.c \
	server/history.h \
	server/inquiry.c \
	server/inquiry.h \
	server/listener.c \
	server/listener.h \
	server/metrics.c \
	server/model.c \
	server/model.h \
	server/monitor.c \
	server/monitor.h \
	server/pools.c \
	server/pools.h \
	server/question.c \
	server/question.h \
	server/reads.c \
	server/routes.c \
	server/routes.h \
	server/sample.c \
	server/sample.h \
	server/server.c \
	server/server.h \
	server/session.c \
	server/session.h \
	server/status.c \
	server/survey.c \
	server/survey.h

PAGE_FILES = \
	server/page/icon.svg \
	server/page/index.html \
	server/page/page.css \
	server/page/page.js \
	server/page/parts.js
EXTRA_DIST += $(PAGE_FILES)
server/assets.$(OBJEXT): $(PAGE_FILES) configs/openapi.yaml
