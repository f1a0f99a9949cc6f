# A whole Alertmanager configuration; take the inner route. It puts a host's drops and their suspect
# into one notification.
route:
  receiver: team
  routes:
    - matchers: ['alertname=~"LLCHitRatioDrop|LLCNoisyNeighbor"']
      group_by: [instance]
      group_wait: 1m
      group_interval: 5m

receivers:
  - name: team
