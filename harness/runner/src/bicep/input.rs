//! A command's template and parameters, each of which may be JSON or Bicep.

use std::path::Path;

use armrepro_arm::name;
use armrepro_engine::Parameters;

use super::{BicepOptions, has_extension};
use crate::error::{Error, Result};
use crate::files::{self, JsonFile};

impl BicepOptions {
    /// Reads a template, and parameters over it. A `.bicepparam` file as the template gives both.
    pub(crate) fn read(
        &self,
        template: &Path,
        parameters: Option<&Path>,
    ) -> Result<(JsonFile, Parameters)> {
        // Positions count in the JSON, so they must not look like those of the source.
        let compiled =
            |json| JsonFile::parse(Path::new(&format!("{} (compiled)", template.display())), json);
        let (source, mut values) = if has_extension(template, "bicep") {
            (compiled(self.find()?.build(template)?)?, Parameters::default())
        } else if has_extension(template, "bicepparam") {
            let (values, json) = self.find()?.build_parameters(template)?;
            let cause = "its `using` names no template file; give the template, and this after --parameters";
            (compiled(json.ok_or_else(|| Error::in_file(template, cause))?)?, values)
        } else {
            (files::read_template(template)?, Parameters::default())
        };
        if let Some(path) = parameters {
            let over = self.parameters(path)?;
            values.entries.retain(|name, _| name::entry(&over.entries, name).is_none());
            values.entries.extend(over.entries);
            values.settings.extend(over.settings);
            values.file = over.file;
        }
        Ok((source, values))
    }

    /// Reads a parameters file.
    pub(crate) fn parameters(&self, path: &Path) -> Result<Parameters> {
        if has_extension(path, "bicepparam") {
            Ok(self.find()?.build_parameters(path)?.0)
        } else {
            files::read_parameters(path)
        }
    }
}
