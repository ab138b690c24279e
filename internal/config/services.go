package config

import (
	"cmp"

	"gopkg.in/yaml.v3"
)

const defaultWaitSeconds = 30

// Service is a program that runs beside the agent and the checks.
type Service struct {
	Name        string `yaml:"-"`
	Run         string `yaml:"run"`
	Ready       string `yaml:"ready"` // empty for one that is not awaited
	WaitSeconds int    `yaml:"wait_seconds"`
}

// Services is a loop's services, in the order in which they were written.
type Services []Service

// UnmarshalYAML reads a map of name to service. It replaces the inherited ones whole.
func (s *Services) UnmarshalYAML(node *yaml.Node) error {
	*s = nil
	for key, value := range pairs(node) {
		service := Service{Name: key.Value}
		if err := value.Decode(&service); err != nil {
			return err
		}
		service.WaitSeconds = cmp.Or(service.WaitSeconds, defaultWaitSeconds)
		if service.Run != "" { // a key with no value is unset
			*s = append(*s, service)
		}
	}
	return nil
}
