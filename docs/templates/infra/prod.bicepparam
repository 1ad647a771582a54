using 'main.bicep'

param stage = 'prod'
param containers = ['uploads', 'invoices']
param apiKey = readEnvironmentVariable('API_KEY')
