param hasOwnNames bool = false

var topics = ['orders', 'returns']

@batchSize(1)
module audits '../audit.bicep' = [
  for topic in topics: {
    name: 'audit-${topic}'
    params: {
      topic: topic
      moduleName: hasOwnNames ? 'subscription-${topic}' : 'subscription'
    }
  }
]
