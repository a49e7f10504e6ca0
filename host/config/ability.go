package config

import "github.com/fieldnote-go/fieldnote/sdk"

var abilityTypes = map[string]Type{"string": Text, "boolean": Bool, "integer": Int, "number": Number, "array": List, "object": JSON}

func fromAbility(name string, declared sdk.Setting) Setting {
	s := Setting{
		Key: abilitiesPrefix + name + "." + declared.Key, Type: abilityTypes[declared.Type], Default: declared.Default,
		Description: declared.Description, Choices: declared.Enum, Secret: declared.Secret, Env: declared.Env, ability: name,
	}
	if declared.Folder {
		s.Type, s.Applies = Path, NextLaunch // a running ability's confinement cannot be widened
	}
	// Any free text may be an address, and any list a choice of services.
	s.Approve = s.Type == Text && len(s.Choices) == 0 || s.Type == List || s.Type == JSON
	return s
}
