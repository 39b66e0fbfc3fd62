libcore_a_SOURCES += \
	common/brakes/brakes.c common/brakes/brakes.h \
	common/brakes/heartbeat.c common/brakes/heartbeat.h \
	common/brakes/ledger.c common/brakes/ledger.h \
	common/brakes/probe.c common/brakes/probe.h \
	common/brakes/replica.c common/brakes/replica.h
