package wiring

import "testing"

func TestTheGatewaysActuatorIsMadeVerbose(t *testing.T) {
	for _, prefix := range []string{oldPrefix, newPrefix} {
		key := prefix + ".actuator.verbose.enabled"
		expect(t, wire(t, project(t, shopFile, shopConfig+key+": false"), Change{}, shopPlaces), map[string]string{key: `"true"`})
	}
}
