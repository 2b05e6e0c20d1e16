meshci_library(recipes FOLDERS . PUBLIC meshci_yaml PRIVATE date::date-tz fmt::fmt meshci_logs PkgConfig::RE2 PkgConfig::TOML)
meshci_embed_text(meshci_recipes automodel_rules.yaml torchtitan_export.py torchtitan_overrides.py)
