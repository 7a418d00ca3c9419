metadata description = 'A Durable Task Scheduler that only a private endpoint can reach.'

import { Grant, assignment } from '../types.bicep'

param name string
param location string
param tags object
param worker Grant

resource scheduler 'Microsoft.DurableTask/schedulers@2026-02-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    sku: { name: 'Consumption' }
    publicNetworkAccess: 'Disabled'
    ipAllowlist: []
  }

  // The name is hubName in host.json.
  resource hub 'taskHubs' = {
    name: 'Penstock'
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(scheduler::hub.id, worker.principal.id, worker.role)
  scope: scheduler::hub
  properties: assignment(worker)
}

output endpoint string = scheduler.properties.endpoint
