param logsName string = 'store'
param dataName string = 'store'

resource logs 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: logsName
}

resource data 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: dataName
}

output logs string = logs.properties.primaryEndpoints.blob
output data string = data.properties.primaryEndpoints.blob
