# Both jobs, with HBase as the cold store. Archived tickets stay searchable. The tables are those
# of scripts/helpdesk.sql, and docs/settings.md lists every key.
source: mysql://frostline:${HOT_PASSWORD}@db1:3306/helpdesk
broker: amqp://frostline:${MQ_PASSWORD}@mq1:5672  # optional: without it workers only poll

entities:
  ticket:
    has_many:                 # owned rows: archived with their ticket, in one HBase row
      logs: {table: ticket_log, by: ticket_id, order_by: id}
    belongs_to:               # shared rows: they stay
      customer: {by: customer_id, fields: [name, tier]}
    search:
      url: http://es1:9200
      index: tickets
      archived: keep          # or remove, to take archived tickets out of the index
    archive:
      when: status = 'closed' AND last_process_time < NOW() - INTERVAL 30 DAY
      # The REST gateway, and a table that `frostline setup` makes. See docs/hbase.md.
      to: hbase+http://gateway:8080/tickets
      # Choose these before the first ticket moves: stored trees cannot gain a look-up.
      lookup: [consumer_email, assigned_user_id]
      row_key: consumer_email # one person's tickets lie side by side, and are read in one scan
      compression: gz
