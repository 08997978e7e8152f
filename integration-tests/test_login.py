"""Passwords, certificates and TLS, on both listeners."""

import base64
import os
import socket
import struct
import subprocess

import grpc
import psycopg
import pytest

import wire
from calls import login_header
from certificates import Authority
from gateway import TUFA, run_gateway, verifier

PASSWORD = "pass: wörd ﬁ"
SSL_REQUEST = struct.pack("!ii", 8, 80877103)


@pytest.fixture(scope="module")
def users(postgres):
    postgres.run("CREATE USER copied PASSWORD 'from postgres'")
    ((copied,),) = postgres.run("SELECT rolpassword FROM pg_authid WHERE rolname = 'copied'")
    password = {"password": verifier(PASSWORD)}
    return {"ada": password, "boss": {**password, "admin": True}, "copied": {"password": copied}, "robot": {}}


@pytest.fixture(scope="module")
def tls(authority):
    certificate, key = authority.issue("localhost")
    return {"certificate": str(certificate), "key": str(key), "client_ca": str(authority.certificate)}


@pytest.fixture(scope="module")
def plain(users):
    with run_gateway({}, users={name: keys for name, keys in users.items() if keys}) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def secure(users, tls):
    with run_gateway({}, users=users, tls=tls) as gateway:
        yield gateway


@pytest.fixture(params=["postgres", "grpc"])
def who_am_i(request, api, authority):
    """Returns the user's name, or raises PermissionError."""

    def over_postgres(gateway, user, password, card, encrypts):
        options = (
            {"sslmode": "verify-full", "sslrootcert": authority.certificate} if encrypts else {"sslmode": "disable"}
        )
        options |= dict(zip(("sslcert", "sslkey"), card, strict=False))
        try:
            with psycopg.connect(gateway.url, host="localhost", user=user, password=password, **options) as db:
                return db.execute("SELECT current_user").fetchone()[0]
        except psycopg.OperationalError as error:
            raise PermissionError(str(error)) from error

    def over_grpc(gateway, user, password, card, encrypts):
        address = gateway.grpc_address.replace("127.0.0.1", "localhost")
        files = [file.read_bytes() for file in (authority.certificate, *reversed(card))]
        credentials = grpc.ssl_channel_credentials(*files)
        with grpc.secure_channel(address, credentials) if encrypts else grpc.insecure_channel(address) as channel:
            request = api.query_pb2.ExecuteRequest(sql="SELECT current_user")
            execute = api.query_pb2_grpc.QueryServiceStub(channel).Execute
            try:
                return list(execute(request, metadata=login_header(user, password)))[1].batch.columns[0].strings[0]
            except grpc.RpcError as error:
                raise PermissionError(error.details()) from error

    ask = over_postgres if request.param == "postgres" else over_grpc
    return lambda gateway, user, password=None, card=(), encrypts=True: ask(gateway, user, password, card, encrypts)


def test_password(who_am_i, plain, secure):
    assert who_am_i(plain, "ada", PASSWORD, encrypts=False) == who_am_i(secure, "ada", PASSWORD) == "ada"
    assert who_am_i(secure, "copied", "from postgres") == "copied"


def test_every_wrong_login_gets_the_same_answer(who_am_i, secure, users):
    assert who_am_i(secure, "ada", PASSWORD) == "ada"
    for user, password in [("ada", "pass"), ("ada", users["ada"]["password"]), ("eve", PASSWORD), ("robot", PASSWORD)]:
        with pytest.raises(PermissionError, match=f'authentication failed for user "{user}"'):
            who_am_i(secure, user, password)
    with pytest.raises(PermissionError):
        who_am_i(secure, "ada")
    assert "wörd" not in secure.log.read_text()


def test_with_tls_no_client_is_taken_in_the_clear(who_am_i, secure):
    with pytest.raises(PermissionError):
        who_am_i(secure, "ada", PASSWORD, encrypts=False)


def test_certificate_admits_only_the_user_that_it_names(who_am_i, secure, authority, tmp_path):
    assert who_am_i(secure, "robot", card=authority.issue("robot")) == "robot"
    for user, card in [
        ("robot", ()),
        ("robot", Authority(tmp_path).issue("robot")),
        ("robot", authority.issue("stranger")),
        ("boss", authority.issue("boss")),  # One who has a password must give it.
    ]:
        with pytest.raises(PermissionError):
            who_am_i(secure, user, card=card)


def test_certificate_can_be_required_of_all(who_am_i, users, tls, authority):
    with run_gateway({}, users=users, tls={**tls, "require_client_certificate": True}) as gateway:
        assert who_am_i(gateway, "ada", PASSWORD, authority.issue("laptop")) == "ada"
        with pytest.raises(PermissionError):
            who_am_i(gateway, "ada", PASSWORD)


def test_bound_login_a_large_result_and_a_cancel_over_tls(secure):
    with psycopg.connect(secure.url, user="ada", password=PASSWORD, channel_binding="require") as db:
        large = "x" * 3_000_000
        assert db.execute("SELECT %s::text FROM generate_series(1, 5)", [large]).fetchall() == [(large,)] * 5
        db.pgconn.send_query(b"SELECT pg_sleep(60)")
        while db.pgconn.is_busy():
            db.cancel()
            db.pgconn.consume_input()
        assert b"canceling statement" in list(iter(db.pgconn.get_result, None))[0].error_message


def first_message(nonce="abc", mechanism="SCRAM-SHA-256"):
    body = f"n,,n=,r={nonce}".encode()
    return wire.message("p", wire.text(mechanism) + struct.pack("!i", len(body)) + body)


@pytest.mark.parametrize(
    "messages",
    [
        [wire.query("SELECT 1")],
        [first_message(), wire.query("SELECT 1")],
        [wire.message("p", wire.text(PASSWORD))],
        [first_message(mechanism="SCRAM-SHA-256-PLUS")],
        [first_message(), wire.message("p", b"c=biws,r=abc,p=" + base64.b64encode(bytes(32)))],
    ],
)
def test_no_step_of_a_login_can_be_skipped(plain, messages):
    with wire.Line(plain.port, wire.startup(user="ada")) as line:
        assert line.ask(*messages)[-1] == ("E", "FATAL", "08P01")


def test_an_unknown_user_has_a_steady_salt(plain):
    def salt(user):
        with wire.Line(plain.port, wire.startup(user=user)) as line:
            line.read_until("R")
            return line.ask(first_message(), until="R")[0][1].partition(b",s=")[2]

    assert salt("eve") == salt("eve") != salt("mallory")
    assert len(salt("eve")) == len(salt("ada"))


def test_bytes_sent_ahead_of_the_handshake_are_refused(secure):
    with wire.Line(secure.port, SSL_REQUEST + wire.startup(user="ada")) as line:
        assert line.read_until("Z") == [("E", "FATAL", "08P01")]


def test_a_failed_handshake_closes_the_connection(secure):
    with socket.create_connection(("127.0.0.1", secure.port), timeout=30) as line:
        line.sendall(SSL_REQUEST)
        assert line.recv(1) == b"S"
        line.sendall(wire.startup(user="ada"))
        assert b"SCRAM" not in line.makefile("rb").read()


def test_every_grpc_method_asks_who_it_is(api, plain):
    def status(method, request, metadata):
        try:
            method(request, metadata=metadata)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"

    callers = [[], [("authorization", "Bearer ada")], login_header("ada", PASSWORD), login_header("boss", PASSWORD)]
    with grpc.insecure_channel(plain.grpc_address) as channel:
        explain = api.query_pb2_grpc.QueryServiceStub(channel).Explain, api.query_pb2.ExplainRequest(sql="SELECT 1")
        admin = api.admin_pb2_grpc.AdminServiceStub(channel).ListAdapters, api.admin_pb2.ListAdaptersRequest()
        assert [status(*explain, each) for each in callers] == ["UNAUTHENTICATED"] * 2 + ["OK", "OK"]
        assert [status(*admin, each) for each in callers] == ["UNAUTHENTICATED"] * 2 + ["PERMISSION_DENIED", "OK"]


def test_the_command_line_logs_in(secure, authority):
    def run(*options):
        server = ["--server", secure.grpc_address.replace("127.0.0.1", "localhost"), "--tls-ca", authority.certificate]
        command = [TUFA, "query", "--format=csv", *server, *options, "SELECT current_user"]
        done = subprocess.run(command, env={**os.environ, "TUFA_PASSWORD": PASSWORD}, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines()[-1]

    certificate, key = authority.issue("robot")
    assert (run("--user", "ada"), run("--tls-cert", certificate, "--tls-key", key)) == ("ada", "robot")
    assert "authentication failed" in run("--user", "eve")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"users": {"ada": {"password": "hunter2"}}}, "not the password itself"),
        ({"users": {"ada": {"grants": {"shop": True}}}}, "shop"),
        ({"users": {"ada": {}}, "allow_anonymous": True}, r"cannot go with \[users\]"),
        ({"users": {"ada": {}}}, "needs a password"),
        ({"users": {"ada": {"admin": True, "grants": {}}}}, "can have no grants"),
        ({"login_timeout": "0s"}, "more than zero"),
        ({"tls": {"certificate": "missing.pem", "key": "missing.pem"}}, "cannot read"),
        ({"tls": {"certificate": __file__, "key": __file__}}, "server.tls.certificate cannot be used"),
    ],
)
def test_a_mistake_in_the_config_stops_the_start(keys, complaint):
    with pytest.raises(RuntimeError, match=complaint) as raised, run_gateway({}, **keys):
        pass
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["hunter2/x", "x@hunter2", "1/hunter2"])
def test_a_password_that_libpq_would_misread_stops_the_start(password):
    source = {"url": f"postgresql://127.0.0.1:{password}@127.0.0.1:1/d"}
    with pytest.raises(RuntimeError, match="special characters as %XX") as raised, run_gateway({"s": source}):
        pass
    assert "hunter2" not in str(raised.value)
