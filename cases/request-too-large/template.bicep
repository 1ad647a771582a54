param blockCount int = 45

// 100,000 characters.
var block = join(map(range(0, 1000), i => join(range(1000, 25), '')), '')

module consumer 'consumer.bicep' = {
  name: 'consumer'
  params: { blocks: map(range(0, blockCount), i => block) }
}

output received int = consumer.outputs.count
