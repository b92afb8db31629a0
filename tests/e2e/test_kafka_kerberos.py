"""A login to Kafka by Kerberos, with a key distribution centre of the test's own."""

import subprocess

import pytest

from rig import ROOT, free_port
from rig.kafka import Broker, Feed

pytestmark = [pytest.mark.long, pytest.mark.flavors("8.4")]
REALM = "ROWCAST.TEST"
CONFIG = """
[libdefaults]
default_realm = {realm}
default_ccache_name = FILE:{folder}/tickets
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


@pytest.fixture
def keytabs(tmp_path, monkeypatch):
    """A folder with broker.keytab and cdc.keytab, whose realm runs."""
    install = ". scripts/lib/install.sh; apt_install krb5-kdc krb5-admin-server libsasl2-modules-gssapi-mit"
    subprocess.run(["bash", "-c", install], cwd=ROOT, check=True)
    config = tmp_path / "krb5.conf"
    config.write_text(CONFIG.format(realm=REALM, folder=tmp_path, port=free_port()))
    for name in "KRB5_CONFIG", "KRB5_KDC_PROFILE":
        monkeypatch.setenv(name, str(config))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.security.krb5.conf={config}")
    subprocess.run(["/usr/sbin/kdb5_util", "create", "-s", "-P", "realm-secret"], check=True, capture_output=True)
    for name, principal in ("broker", "kafka/127.0.0.1"), ("cdc", "cdc"):
        for query in f"addprinc -randkey {principal}", f"ktadd -k {tmp_path}/{name}.keytab {principal}":
            subprocess.run(["/usr/sbin/kadmin.local", "-q", query], check=True, capture_output=True)
    with subprocess.Popen(["/usr/sbin/krb5kdc", "-n"]) as centre:
        yield tmp_path
        centre.terminate()


def test_kerberos_reaches_the_checkpoint_too(program, server, keytabs):
    port, prefix = free_port(), "listener.name.kerberos"
    module = "com.sun.security.auth.module.Krb5LoginModule required isInitiator=false useKeyTab=true storeKey=true"
    settings = [
        f"listener=KERBEROS:SASL_PLAINTEXT:{port}",
        f"{prefix}.sasl.enabled.mechanisms=GSSAPI",
        f'{prefix}.gssapi.sasl.jaas.config={module} keyTab="{keytabs}/broker.keytab" principal="kafka/127.0.0.1";',
        "sasl.kerberos.service.name=kafka",
    ]
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)")
    with Broker(settings) as broker, Feed(program, server, keytabs / "daemon", broker, "changes") as feed:
        feed.insert([1])
        login = {"mechanism": "GSSAPI", "kerberos.principal": "cdc", "kerberos.keytab": keytabs / "cdc.keytab"}
        flags = {f"kafka.sasl.{name}": value for name, value in login.items()}
        flags |= {"kafka.bootstrap.servers": f"127.0.0.1:{port}", "kafka.security.protocol": "SASL_PLAINTEXT"}
        feed.finish(flags | {"exactly_once": "true"})
        assert feed.ids() == [1]
