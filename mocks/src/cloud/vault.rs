//! Key Vault parameter references.

use armrepro_arm::Response;

use super::Cloud;
use crate::answer::{ok, refusal};

impl Cloud {
    pub(super) fn secret(&self, vault: &str, name: &str) -> Response {
        let id = format!("{vault}/secrets/{name}");
        let knows_vaults = self.stand_ins.uses("Microsoft.KeyVault");
        let stored = self.store.get(&id).filter(|_| knows_vaults);
        let stored = stored.and_then(|secret| secret.stated()["properties"]["value"].as_str());
        if let Some(value) = stored.or(self.script.secrets.first(&id).map(String::as_str)) {
            return ok(value.into());
        }
        if knows_vaults && self.store.get(vault).is_none() && !self.script.implies_vault(vault) {
            let message = format!("The specified KeyVault '{vault}' could not be found.");
            return refusal(404, "VaultNotFound", &message);
        }
        refusal(404, "SecretNotFound", &format!("Secret not found: {name}"))
    }
}
