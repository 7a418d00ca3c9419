metadata description = 'Application Insights, and an alert on runs that did not succeed.'

import { Grant, assignment } from '../types.bicep'

param suffix string
param location string
param tags object
param alertEmail string
param publisher Grant

var failedRuns = '''
traces
| where message has "run.finished"
| extend line = parse_json(message)
| where tostring(line.event) == "run.finished" and tostring(line.status) in ("failed", "partial")
| project timestamp, runId = tostring(line.runId), status = tostring(line.status)
'''

resource workspace 'Microsoft.OperationalInsights/workspaces@2025-02-01' = {
  name: 'log-penstock-${suffix}'
  location: location
  tags: tags
  properties: {
    sku: { name: 'PerGB2018' }
    retentionInDays: 30
  }
}

resource insights 'Microsoft.Insights/components@2020-02-02' = {
  name: 'appi-penstock-${suffix}'
  location: location
  tags: tags
  kind: 'web'
  properties: {
    Application_Type: 'web'
    WorkspaceResourceId: workspace.id
    DisableLocalAuth: true
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(insights.id, publisher.principal.id, publisher.role)
  scope: insights
  properties: assignment(publisher)
}

resource recipients 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: 'ag-penstock-${suffix}'
  location: 'global'
  tags: tags
  properties: {
    groupShortName: 'penstock'
    enabled: true
    emailReceivers: empty(alertEmail)
      ? []
      : [{ name: 'operator', emailAddress: alertEmail, useCommonAlertSchema: true }]
  }
}

resource alert 'Microsoft.Insights/scheduledQueryRules@2023-12-01' = {
  name: 'failed-runs-${suffix}'
  location: location
  tags: tags
  properties: {
    displayName: 'A Penstock run failed'
    description: 'At least one object did not load. `penstock status RUN_ID` shows why.'
    enabled: true
    severity: 2
    scopes: [insights.id]
    evaluationFrequency: 'PT15M'
    windowSize: 'PT15M'
    autoMitigate: false
    // A new workspace has no tables yet.
    skipQueryValidation: true
    criteria: {
      allOf: [
        {
          query: failedRuns
          timeAggregation: 'Count'
          operator: 'GreaterThan'
          threshold: 0
        }
      ]
    }
    actions: { actionGroups: [recipients.id] }
  }
}

output connectionString string = insights.properties.ConnectionString
