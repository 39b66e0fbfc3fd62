# Moves old tickets, with their logs, to a second MySQL. It needs no trigger, search server or
# broker. The tables are those of scripts/helpdesk.sql, and docs/settings.md lists every key.
# Archiving starts paused: see docs/runbook.md.
source: mysql://frostline:${HOT_PASSWORD}@db1:3306/helpdesk

throttle:
  rate: 2000                  # tickets a second, for all workers together; see docs/brakes.md

entities:
  ticket:                     # the table of this name; its key and columns are read from MySQL
    has_many:                 # owned rows: they move with their ticket, all or none
      logs: {table: ticket_log, by: ticket_id}
    archive:
      # Tested again under lock, so a ticket that was reopened meanwhile stays.
      when: status = 'closed' AND last_process_time < NOW() - INTERVAL 30 DAY
      # `frostline setup` makes this database. For TLS, add ?ssl-ca=/etc/frostline/ca.pem.
      to: mysql://frostline:${COLD_PASSWORD}@db2:3306/helpdesk_cold
      lookup: [consumer_email]  # for `frostline find` and `frostline erase`
      every: 6h                 # between scans for cold tickets
      # keep: 7y                # erases trees this long after they were archived
