param hasOwnNames bool = false

var topics = ['orders', 'returns']

module audits 'audit.bicep' = [
  for topic in topics: {
    name: 'audit-${topic}'
    params: {
      topic: topic
      moduleName: hasOwnNames ? 'subscription-${topic}' : 'subscription'
    }
  }
]
