package actuator

import (
	"encoding/json"
	"strings"
)

// anyNaming reads an object whose keys follow the app's spring.jackson.property-naming-strategy, as those of
// Resilience4j's endpoints do. The strategies differ only in case, which encoding/json ignores, and in separators.
type anyNaming[T any] struct{ fields T }

var separators = strings.NewReplacer("_", "", "-", "", ".", "")

func (a *anyNaming[T]) UnmarshalJSON(data []byte) error {
	var written map[string]json.RawMessage
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	joined := make(map[string]json.RawMessage, len(written))
	for key, value := range written {
		joined[separators.Replace(key)] = value
	}
	data, err := json.Marshal(joined)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &a.fields)
}
