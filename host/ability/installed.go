package ability

func (s *Supervisor) installedPrograms() ([]program, error) { return nil, nil }
