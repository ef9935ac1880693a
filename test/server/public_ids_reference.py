"""The mappings of docs/public-ids-spec.md, with the standard library alone."""

import hmac
import re
from uuid import UUID

WORD = 2**64 - 1
DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"


def siphash24(key, message):
    def rotate(word, by):
        return (word << by | word >> (64 - by)) & WORD

    def mix(times):
        for _ in range(times):
            for a, b, by, turn in ((0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32)):
                v[a] = (v[a] + v[b]) & WORD
                v[b] = rotate(v[b], by) ^ v[a]
                v[a] = rotate(v[a], turn)

    start = b"somepseudorandomlygeneratedbytes"
    halves = [int.from_bytes(key[:8], "little"), int.from_bytes(key[8:], "little")]
    v = [int.from_bytes(start[8 * i : 8 * i + 8], "big") ^ halves[i % 2] for i in range(4)]
    padded = message + bytes(7 - len(message) % 8) + bytes([len(message) % 256])
    for at in range(0, len(padded), 8):
        block = int.from_bytes(padded[at : at + 8], "little")
        v[3] ^= block
        mix(2)
        v[0] ^= block
    v[2] ^= 0xFF
    mix(4)
    return v[0] ^ v[1] ^ v[2] ^ v[3]


def round_keys(secret, label):
    return [hmac.digest(secret, label + bytes([i]), "sha256")[:16] for i in range(8)]


def f(key, h, x):
    return siphash24(key, x.to_bytes(8, "little")) % 2**h


def encrypt(keys, h, n):
    left, right = divmod(n, 2**h)
    for key in keys:
        left, right = right, left ^ f(key, h, right)
    return left << h | right


def decrypt(keys, h, n):
    left, right = divmod(n, 2**h)
    for key in reversed(keys):
        left, right = right ^ f(key, h, left), left
    return left << h | right


def signed(n):
    return n - 2**64 if n >= 2**63 else n


def pack(uuid):
    bits = f"{uuid.int:0128b}"
    return int(bits[:48] + bits[52:64] + bits[66:], 2)


def unpack(n, version):
    bits = f"{n:0122b}"
    return UUID(int=int(f"{bits[:48]}{version:04b}{bits[48:60]}10{bits[60:]}", 2))


def mask(secret, stored):
    if isinstance(stored, int):
        return unpack(encrypt(round_keys(secret, b"uuidx mask bigint"), 61, stored % 2**64), 4)
    if stored.version != 7:
        raise ValueError("not a version 7 UUID")
    return unpack(encrypt(round_keys(secret, b"uuidx mask uuid"), 61, pack(stored)), 4)


def unmask(secret, public):
    if public.version != 4:
        return None
    return unpack(decrypt(round_keys(secret, b"uuidx mask uuid"), 61, pack(public)), 7)


def unmask_bigint(secret, public):
    n = decrypt(round_keys(secret, b"uuidx mask bigint"), 61, pack(public))
    if public.version != 4 or n >= 2**64:
        return None
    return signed(n)


def prefix_keys(secret, label, prefix):
    def half(key, part):
        return siphash24(key, prefix.encode() + bytes([part])).to_bytes(8, "little")

    return [half(key, 0) + half(key, 1) for key in round_keys(secret, label)]


def spell(prefix, n, length):
    digits = "".join(DIGITS[n >> 5 * place & 31] for place in reversed(range(length)))
    return f"{prefix}_{digits}" if prefix else digits


def read(text, prefix, length, bits):
    start = f"{prefix}_" if prefix else ""
    found = re.fullmatch(f"{start}([{DIGITS}]{{{length}}})", text, re.ASCII | re.IGNORECASE)
    if not found:
        return None
    n = sum(DIGITS.index(c) << 5 * place for place, c in enumerate(reversed(found[1].lower())))
    return n if n < 2**bits else None


def encode(secret, prefix, stored):
    if isinstance(stored, int):
        keys = prefix_keys(secret, b"uuidx encode bigint", prefix)
        return spell(prefix, encrypt(keys, 32, stored % 2**64), 13)
    keys = prefix_keys(secret, b"uuidx encode uuid", prefix)
    return spell(prefix, encrypt(keys, 64, stored.int), 26)


def decode(secret, prefix, text):
    if (n := read(text, prefix, 26, 128)) is None:
        return None
    return UUID(int=decrypt(prefix_keys(secret, b"uuidx encode uuid", prefix), 64, n))


def decode_bigint(secret, prefix, text):
    if (n := read(text, prefix, 13, 64)) is None:
        return None
    return signed(decrypt(prefix_keys(secret, b"uuidx encode bigint", prefix), 32, n))
