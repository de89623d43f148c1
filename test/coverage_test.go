package test

import (
	"time"

	"example.com/ame/api"
)

func dropConnection(basePath string) object {
	return object{"Type": "FILE", "timezone": "UTC", "FILE": object{"StorageType": "LOCAL", "StorageBasePath": basePath}}
}

func fileExport(changes ...object) object {
	return with(object{"fileName": ".csv", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]", "outputFormat": "binary", "scheduleCycle": "never"}, changes...)
}

// lastHour has each hourly slot read the hour before it.
var lastHour = object{
	"filterColumn": "", "scheduleCycle": "hourly",
	"whereClause": "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_HOURS__]' AND placed < '[__SCHEDULEDTIME__]'",
}

// makeGap has an agent with its own clock go past two slots of Shop.Orders.
func (w *world) makeGap() api.Gap {
	w.admin.post(orders+"?watermark=reset", dbExport(lastHour)).is(200)
	agent, hour := w.as(api.RoleAgent), w.server.Service.Now().Truncate(time.Hour)
	agent.post(ordersMark, object{"lastExecution": hour.Add(-3 * time.Hour), "stateVersion": agent.get(ordersMark).at("stateVersion")}).is(200)
	agent.post(ordersMark, object{"lastExecution": hour}).is(200)
	return must(w.admin.Coverage(w.t.Context(), "Shop", "Shop.Orders")).Gaps[0]
}
