resource account 'Microsoft.CognitiveServices/accounts@2023-05-01' = {
  name: 'models'
  location: resourceGroup().location
  kind: 'OpenAI'
  sku: { name: 'S0' }
  properties: {}
}

var models = [
  { name: 'gpt-35-turbo', version: '0613' }
  { name: 'text-embedding-ada-002', version: '2' }
]

resource deployments 'Microsoft.CognitiveServices/accounts/deployments@2023-05-01' = [
  for (model, index) in models: {
    parent: account
    name: 'model-${index}'
    sku: { name: 'Standard', capacity: 1 }
    properties: {
      model: { format: 'OpenAI', name: model.name, version: model.version }
    }
  }
]
