libcore_a_SOURCES += \
	common/config/apart.c common/config/apart.h \
	common/config/config.c common/config/config.h \
	common/config/document.c common/config/document.h \
	common/config/file.c common/config/file.h \
	common/config/hours.c \
	common/config/nearest.c \
	common/config/range.c common/config/range.h \
	common/config/reference.c \
	common/config/search_values.c \
	common/config/sections.c \
	common/config/settings.c common/config/settings.h \
	common/config/shards.c common/config/shards.h \
	common/config/sources.c common/config/sources.h \
	common/config/substitute.c common/config/substitute.h \
	common/config/url.c common/config/url.h \
	common/config/values.c \
	common/config/walk.c common/config/walk.h
