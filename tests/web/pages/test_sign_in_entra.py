"""Single sign-on, against a server on loopback that behaves as Microsoft documents Entra ID and Graph."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from chat_app.web.app import create_app
from tests.support.accounts import client_of
from tests.support.workspaces import write_workspace

OURS, THEIRS = "11111111-aaaa-4aaa-8aaa-111111111111", "22222222-bbbb-4bbb-8bbb-222222222222"
KEY = rsa.generate_private_key(65537, 2048)
TOO_MANY_GROUPS = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "unused"}}}


class Entra(BaseHTTPRequestHandler):
    def do_GET(self):
        url, home = httpx.URL(self.path), self.server.address
        if url.path.endswith("openid-configuration"):
            tenant = url.path.split("/")[1].replace("organizations", "{tenantid}")
            return self.reply(
                issuer=f"{home}/{tenant}/v2.0",
                authorization_endpoint=f"{home}/authorize",
                token_endpoint=f"{home}/token",
                jwks_uri=f"{home}/keys",
                userinfo_endpoint=f"{home}/oidc/userinfo",
                id_token_signing_alg_values_supported=["RS256"],
            )
        if url.path == "/keys":
            return self.reply(keys=[jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)])
        if url.path == "/oidc/userinfo":
            return self.reply(sub="1", email="typed@example.com")
        if url.path != "/v1.0/me/transitiveMemberOf" or self.headers["authorization"] != "Bearer User.Read":
            return self.send_error(403)
        if "$skiptoken" in url.params:
            return self.reply(value=[{"@odata.type": "#microsoft.graph.group", "id": "it"}])
        role = {"@odata.type": "#microsoft.graph.directoryRole", "id": "reader"}
        return self.reply(value=[role], **{"@odata.nextLink": f"{home}{url.path}?$skiptoken=2"})

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        now, asked, claims = int(time.time()), self.server.asked, self.server.claims
        usual = {"aud": "desk", "sub": "1", "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        issuer = f"{self.server.address}/{claims.pop('issued_by', claims['tid'])}/v2.0"
        id_token = jwt.encode({"iss": issuer, **usual, **claims}, KEY, "RS256")
        self.reply(id_token=id_token, access_token=asked["scope"].split()[-1], token_type="Bearer")

    def reply(self, **body):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
async def sign_in(desk, tmp_path, monkeypatch):
    roles = {f"tenant:{OURS}": "user", "domain:example.com": "operator", "it": "admin"}
    monkeypatch.setenv("FRONTDESK_OIDC_CLIENT_ID", "desk")
    monkeypatch.setenv(
        "FRONTDESK_OIDC_ROLES", json.dumps({"shop": roles, "depot": {f"tenant:{THEIRS}": "user"}})
    )
    await desk.add_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}))

    async def member_and_page(address_for=OURS, **claims):
        monkeypatch.setenv("FRONTDESK_OIDC_ISSUER", f"{server.address}/{address_for}/v2.0")
        desk.mode.local = False
        client = client_of(create_app(desk))
        server.asked = httpx.URL((await client.get("/sign-in/provider")).headers["location"]).params
        server.claims = {"tid": OURS} | claims
        back = await client.get(f"/sign-in/provider/back?code=1&state={server.asked['state']}")
        caller = await desk.callers.authenticate("login", client.cookies.get("frontdesk_login", ""))
        return caller and desk.callers.member(caller, "shop"), back.text

    with HTTPServer(("127.0.0.1", 0), Entra) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield member_and_page
        server.shutdown()


@pytest.mark.parametrize(
    ("claims", "email"),
    [
        ({"email": "noor@example.com", "xms_edov": True}, "noor@example.com"),
        ({"email": "noor@example.com", "xms_edov": False}, None),
        ({"email": "noor@example.com"}, None),
        ({"xms_edov": True}, None),
    ],
)
async def test_an_address_counts_only_if_the_tenant_owns_its_domain(sign_in, claims, email):
    member, _ = await sign_in(**claims)
    assert (member.email, member.role) == (email, "operator" if email else "user")


async def test_groups_that_the_token_leaves_out_are_fetched(sign_in, monkeypatch):
    monkeypatch.setenv("FRONTDESK_OIDC_SCOPES", "openid profile email User.Read")
    member, _ = await sign_in(**TOO_MANY_GROUPS)
    assert (member.role, member.groups) == ("admin", ["it"])


async def test_groups_that_cannot_be_fetched_are_not_taken_for_none(sign_in):
    member, page = await sign_in(**TOO_MANY_GROUPS)
    assert member is None
    assert "add User.Read to FRONTDESK_OIDC_SCOPES" in page


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"groups": ["it"]}, "admin"),
        ({"tid": THEIRS, "groups": ["it"]}, None),
        ({"tid": THEIRS, "groups": ["it"], "email": "a@example.com", "xms_edov": True}, "operator"),
        ({"issued_by": THEIRS}, None),
    ],
)
async def test_a_shared_address_believes_the_groups_of_named_tenants_alone(sign_in, claims, role):
    member, _ = await sign_in("organizations", **claims)
    assert (member and member.role) == role
