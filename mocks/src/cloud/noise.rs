//! What-if's noise: the ways in which its view of a resource differs from what was written.

use armrepro_arm::Response;
use armrepro_arm::name::spelling;
use serde_json::Value as Json;

use super::Cloud;

impl Cloud {
    /// Lets what-if's noise in, though the catalogue is off.
    pub fn allow_what_if_noise(&mut self) {
        self.stand_ins.is_noise_allowed = true;
    }

    /// Tells what-if's clean read of the resource `id` what it cannot compare, and adds the noise whose defects hold.
    pub(super) fn add_noise(&self, id: &str, read: &mut Response) {
        if self.has_catalogue {
            let hidden =
                self.stand_ins.of(id).into_iter().flat_map(|stand_in| &stand_in.write_only);
            read.write_only = hidden.map(|path| path.to_string()).collect();
        }
        let Some(stored) = self.store.get(id) else { return };
        for noise in self.stand_ins.noise(id) {
            if !self.defects.contains(&noise.defect) {
                continue;
            }
            let mut fires = false;
            for (path, value) in noise.shows.iter().flat_map(|path| path.find(&stored.shown)) {
                let holder = path.parent().and_then(|parent| parent.get_mut(&mut read.body));
                let Some((Json::Object(holder), key)) = holder.zip(path.last_key()) else {
                    continue;
                };
                let key = spelling(holder, key);
                if holder.get(&*key).is_none_or(Json::is_null) {
                    holder.insert(key.into(), value.clone());
                    fires = true;
                }
            }
            for path in &noise.omits {
                path.edit(&mut read.body, |object, key, _| {
                    fires |= object.shift_remove(key).is_some()
                });
            }
            for (path, value) in &noise.assumes {
                path.edit(&mut read.body, |object, key, _| {
                    fires |= object.get(key).is_none_or(Json::is_null)
                });
                read.assumed.push((path.to_string(), value.clone()));
            }
            read.fired.extend(fires.then(|| noise.defect.clone()));
        }
    }
}
