source: mysql://u@db/${source.name}
throttle: {rate: 5}
sources:
  s08..s10:
  b: {url: "mysql://${source.host}/x", vars: {host: db2}, throttle: {max_lag: 1s}}
entities:
  t:
    table: t_0..t_2
    has_many: {logs: {table: log0..log2, where: "n = ${shard.number}"}}
    search: {url: "http://es", shared: true}
    archive: {when: old, to: "hbase+http://h/${source.name}_${shard.number}"}
