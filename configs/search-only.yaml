# Keeps one document for each ticket, with its logs and its customer, and deletes no row. The
# tables are those of scripts/helpdesk.sql, and docs/settings.md lists every key.
source: mysql://frostline:${HOT_PASSWORD}@db1:3306/helpdesk
# Optional. With it, a signal wakes the workers at once; see docs/signals.md. For TLS, amqps://.
broker: amqp://frostline:${MQ_PASSWORD}@mq1:5672
poll: 1s                      # how often an idle worker looks without a signal

entities:
  ticket:                     # the table of this name; its key and columns are read from MySQL
    has_many:                 # an array in the document
      logs: {table: ticket_log, by: ticket_id, order_by: id, fields: [action, note, created_time]}
    belongs_to:               # an object; a change to a customer updates all of their tickets
      customer: {by: customer_id, fields: [name, tier]}
    search:
      url: http://es1:9200    # or a list of one cluster's nodes
      index: tickets          # an alias, so that `frostline reindex` can rebuild behind it
      capture: triggers       # or binlog, app or column; see docs/capture.md
      zone: UTC               # the time zone that DATETIME columns are in
