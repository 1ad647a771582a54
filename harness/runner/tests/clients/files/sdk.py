"""Deploys with the Python SDK, set up from the variables of `armrepro serve`."""

import json
import os
from pathlib import Path

from azure.core.exceptions import HttpResponseError
from azure.identity import EnvironmentCredential
from azure.mgmt.resource.deployments import DeploymentsMgmtClient
from azure.mgmt.resource.deployments.models import (
    Deployment,
    DeploymentParameter,
    DeploymentProperties,
)
from azure.mgmt.resource.resources import ResourceManagementClient
from azure.mgmt.resource.resources.models import ResourceGroup

ENDPOINT = os.environ["ARMREPRO_ENDPOINT"]
SUBSCRIPTION = os.environ["AZURE_SUBSCRIPTION_ID"]


def identity(name: str) -> Deployment:
    return Deployment(
        properties=DeploymentProperties(
            mode="Incremental",
            template=json.loads(Path("identity.json").read_text()),
            parameters={"name": DeploymentParameter(value=name)},
        )
    )


def main() -> None:
    credential = EnvironmentCredential(disable_instance_discovery=True)
    scopes = [f"{ENDPOINT}/.default"]
    resources = ResourceManagementClient(
        credential, SUBSCRIPTION, base_url=ENDPOINT, credential_scopes=scopes
    )
    client = DeploymentsMgmtClient(
        credential, SUBSCRIPTION, base_url=ENDPOINT, credential_scopes=scopes
    )
    deploy = client.deployments.begin_create_or_update

    resources.resource_groups.create_or_update("app", ResourceGroup(location="eastus"))
    for name in ["one", "two", "three"]:
        properties = deploy("app", name, identity(name)).result().properties
        assert properties and properties.outputs == {
            "name": {"type": "String", "value": name}
        }
    pages = client.deployments.list_by_resource_group("app", top=2)
    assert [deployment.name for deployment in pages] == ["three", "two", "one"]
    assert len(list(client.deployment_operations.list("app", "one"))) == 2
    assert len(list(resources.resources.list_by_resource_group("app"))) == 3

    try:
        deploy("app", "failing", identity("doomed")).result()
        raise AssertionError("the deployment should have failed")
    except HttpResponseError as error:
        assert "NoCapacity" in str(error), error

    resources.resource_groups.begin_delete("app").result()
    assert not resources.resource_groups.check_existence("app")


main()
