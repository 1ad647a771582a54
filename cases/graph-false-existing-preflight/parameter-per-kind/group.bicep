extension microsoftGraph

param name string

resource memberGroup 'Microsoft.Graph/groups@v1.0' existing = {
  uniqueName: name
}

output id string = memberGroup.id
