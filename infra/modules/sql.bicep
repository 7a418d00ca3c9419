metadata description = 'A small Azure SQL database for the control table. It takes Microsoft Entra logins only.'

import { Person } from '../types.bicep'

param name string
param location string
param tags object
param database string
param administrator Person
param private bool

resource server 'Microsoft.Sql/servers@2023-08-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    minimalTlsVersion: '1.2'
    publicNetworkAccess: private ? 'Disabled' : 'Enabled'
    administrators: {
      administratorType: 'ActiveDirectory'
      azureADOnlyAuthentication: true
      login: 'penstock-operator'
      sid: administrator.id
      principalType: administrator.type == 'ServicePrincipal' ? 'Application' : administrator.type
      tenantId: tenant().tenantId
    }
  }

  resource control 'databases' = {
    name: database
    location: location
    tags: tags
    sku: { name: 'Basic' }
  }

  // Outside a virtual network the app has no fixed address. This range stands for "from within Azure".
  resource fromAzure 'firewallRules' = if (!private) {
    name: 'AllowAllWindowsAzureIps'
    properties: { startIpAddress: '0.0.0.0', endIpAddress: '0.0.0.0' }
  }
}
