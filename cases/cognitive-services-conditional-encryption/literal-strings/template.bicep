param encrypted bool = true

resource account 'Microsoft.CognitiveServices/accounts@2022-03-01' = {
  name: 'speech'
  location: resourceGroup().location
  properties: {
    encryption: encrypted
      ? { keySource: 'Microsoft.KeyVault', keyVaultProperties: { keyVaultUri: 'https://vault${environment().suffixes.keyvaultDns}/' } }
      : null
  }
}
