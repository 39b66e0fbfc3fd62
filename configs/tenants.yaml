# A database for each tenant, all with the same tables. See docs/sources.md.
# To add a tenant: add its line, run `frostline setup --source NAME`, and send `work` a SIGHUP.

# The URL of every source that gives none of its own.
source: mysql://frostline:${HOT_PASSWORD}@db1:3306/helpdesk_${source.name}

sources:
  acme:
  globex:
  # Twenty more: trial01, trial02 and so on.
  trial01..trial20:
  # One that lives elsewhere.
  initech: mysql://frostline:${HOT_PASSWORD}@db3:3306/helpdesk_it
  # A large one, with a limit of its own on bulk work.
  hooli:
    url: mysql://frostline:${HOT_PASSWORD}@db4:3306/helpdesk_hooli
    throttle: {rate: 2000}

entities:
  ticket:
    has_many:
      logs: {table: ticket_log, by: ticket_id, order_by: id}
    belongs_to:
      customer: {by: customer_id, fields: [name, tier]}
    search:
      url: http://es1:9200
      # An index each. For shards that feed one index, write `index: tickets` and `shared: true`.
      index: tickets-${source.name}
    archive:
      when: status = 'closed' AND last_process_time < NOW() - INTERVAL 30 DAY
      # A cold database each, which `setup` creates.
      to: mysql://frostline:${COLD_PASSWORD}@db2:3306/helpdesk_cold_${source.name}
      lookup: [consumer_email]
