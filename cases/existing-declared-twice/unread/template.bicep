// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param logsName string = 'store'
param dataName string = 'store'

resource logs 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: logsName
}

resource data 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: dataName
}

output same bool = logs.id == data.id
