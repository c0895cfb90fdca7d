package plan

import messages "github.com/cucumber/messages/go/v34"

// Kind is what a step's keyword stands for, in any language. And and But stand for the kind before them.
type Kind string

// AnyKind is that of a step that starts with an asterisk.
const (
	AnyKind Kind = ""
	Given   Kind = "Given"
	When    Kind = "When"
	Then    Kind = "Then"
)

func kindOf(step *messages.Step, previous Kind) Kind {
	switch step.KeywordType {
	case messages.StepKeywordType_CONTEXT:
		return Given
	case messages.StepKeywordType_ACTION:
		return When
	case messages.StepKeywordType_OUTCOME:
		return Then
	case messages.StepKeywordType_CONJUNCTION:
		return previous
	}
	return AnyKind
}
