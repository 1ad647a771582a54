param encrypted bool = true

resource loadTest 'Microsoft.LoadTestService/loadTests@2022-12-01' = {
  name: 'load'
  location: resourceGroup().location
  properties: {
    encryption: encrypted ? { keyUrl: 'https://vault${environment().suffixes.keyvaultDns}/keys/wrap' } : null
  }
}
