resource plan 'Microsoft.Web/serverfarms@2023-01-01' = {
  name: 'plan'
  location: resourceGroup().location
  sku: { name: 'B1' }
}

output id string = plan.id
