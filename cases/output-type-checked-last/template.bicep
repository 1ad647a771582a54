resource settings 'Microsoft.Web/sites/config@2023-01-01' existing = {
  name: 'site/appsettings'
}

output settings object = settings.properties
