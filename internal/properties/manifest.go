package properties

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// unwrap gives the Spring documents that a Kubernetes manifest or a compose file holds, and notes its variables.
// Any other document is Spring's own.
func (r *sourceReader) unwrap(document *Node) ([]*Node, error) {
	switch {
	case document.At("apiVersion").Text() != "" && document.Child("kind").Text() != "":
		for _, container := range document.At("spec.template.spec.containers").Items() {
			for _, entry := range container.Child("env").Items() {
				if value := entry.Child("value"); value != nil {
					r.variables = append(r.variables, variable{entry.Child("name").Text(), value.Text(), value.Origin})
				}
			}
		}
		if document.Child("kind").Text() == "ConfigMap" {
			return r.unwrapData(document.Child("data"))
		}
		return nil, nil
	case isCompose(document):
		variables, err := composeVariables(document.Child("services"))
		r.variables = append(r.variables, variables...)
		return nil, err
	}
	return []*Node{document}, nil
}

func (r *sourceReader) unwrapData(data *Node) ([]*Node, error) {
	var base, ofProfiles []*Node
	for _, entry := range data.Written() {
		extension := filepath.Ext(entry.Key)
		if !slices.Contains(extensions, extension) {
			r.variables = append(r.variables, variable{entry.Key, entry.Value, entry.Origin})
			continue
		}
		// The padding gives each key its line in the manifest.
		documents, err := parserOf(entry.Key)(entry.Origin.File, strings.Repeat("\n", entry.Origin.Line)+entry.Value)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if extension == ".properties" {
				document.changeOrigins(func(o *Origin) { o.Syntax = flatSyntax })
			}
			if profile, named := strings.CutPrefix(strings.TrimSuffix(entry.Key, extension), "application-"); named {
				if err := document.set("spring.config.activate.on-profile", profile, entry.Origin); err != nil {
					return nil, err
				}
				ofProfiles = append(ofProfiles, document)
			} else {
				base = append(base, document)
			}
		}
	}
	return append(base, ofProfiles...), nil
}

func (n *Node) changeOrigins(change func(*Origin)) {
	n.Walk("", func(_ string, n *Node) {
		if change(&n.Origin); n.Value != nil {
			change(&n.Value.Origin)
		}
	})
}

func isCompose(document *Node) bool {
	return document.Child("spring") == nil && document.Child("resilience4j") == nil &&
		slices.ContainsFunc(document.Child("services").All(), func(service *Node) bool {
			return service.Child("image") != nil || service.Child("build") != nil || len(service.Child("environment").All()) > 0
		})
}

var (
	gatewayVariable = regexp.MustCompile(`(?i)spring\W*_?cloud\W*_?gateway`)
	breakerVariable = regexp.MustCompile(`(?i)resilience4j|openfeign`)
)

// composeVariables gives those of the one service that is a gateway, or else that sets breakers.
func composeVariables(services *Node) ([]variable, error) {
	for _, sign := range []*regexp.Regexp{gatewayVariable, breakerVariable} {
		var names []string
		var found []variable
		for _, service := range services.All() {
			variables := serviceVariables(service.Child("environment"))
			if slices.ContainsFunc(variables, func(v variable) bool { return sign.MatchString(v.name + "=" + v.value) }) ||
				sign == gatewayVariable && strings.Contains(service.ID, "gateway") {
				names, found = append(names, service.Spelling), variables
			}
		}
		if len(names) > 1 {
			return nil, fmt.Errorf("%s: the services %s are different applications; copy one of them into a file of its own",
				services.Origin.Place(), strings.Join(names, ", "))
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, nil
}

func serviceVariables(environment *Node) (variables []variable) {
	for _, entry := range environment.Written() {
		name, value := entry.Key, entry.Value
		if environment.IsList() {
			name, value, _ = strings.Cut(value, "=")
		}
		variables = append(variables, variable{name, strings.ReplaceAll(value, "$$", "$"), entry.Origin})
	}
	return variables
}
