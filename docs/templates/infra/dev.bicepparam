using 'main.bicep'

param stage = 'dev'
param apiKey = readEnvironmentVariable('API_KEY', 'only-for-trying')
