package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/freshetdb/freshet/internal/httpapi"
	"github.com/freshetdb/freshet/internal/server"
)

// A configFile holds the settings that are not scalars, and so are not flags.
type configFile struct {
	Sources map[string]sourceSettings `json:"sources"`
	Tables  map[string]tableSettings  `json:"tables"`
	Views   []httpapi.ViewSettings    `json:"views"`
}

// apply adds the file's settings to those of the flags. An error names the setting by its path.
func (f *configFile) apply(config *server.Config) error {
	return errors.Join(
		applySources(f.Sources, &config.Engine),
		applyTables(f.Tables, &config.Engine.Updates),
		applyViews(f.Views, &config.Engine.Eviction),
	)
}

func readConfig(path string, config *server.Config) error {
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	var file configFile
	if err = decodeSettings(text, &file); err == nil {
		err = file.apply(config)
	}
	if err != nil {
		return fmt.Errorf("--config %s: %w", path, err)
	}
	return nil
}
