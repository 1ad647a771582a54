extension microsoftGraph

param appId string

resource principal 'Microsoft.Graph/servicePrincipals@v1.0' = {
  appId: appId
}
