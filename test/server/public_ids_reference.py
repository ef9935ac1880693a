"""The mapping of docs/public-ids.md, written from that page alone, with the standard library."""

import hmac
from uuid import UUID

WORD = 2**64 - 1
HALF = 2**61 - 1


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


def round_key(secret, label, i):
    return hmac.digest(secret, label + bytes([i]), "sha256")[:16]


def f(secret, label, i, x):
    return siphash24(round_key(secret, label, i), x.to_bytes(8, "little")) & HALF


def encrypt(secret, label, n):
    left, right = n >> 61, n & HALF
    for i in range(8):
        left, right = right, left ^ f(secret, label, i, right)
    return left << 61 | right


def decrypt(secret, label, n):
    left, right = n >> 61, n & HALF
    for i in reversed(range(8)):
        left, right = right ^ f(secret, label, i, left), left
    return left << 61 | right


def pack(uuid):
    bits = f"{uuid.int:0128b}"
    return int(bits[:48] + bits[52:64] + bits[66:], 2)


def unpack(n, version):
    bits = f"{n:0122b}"
    return UUID(int=int(f"{bits[:48]}{version:04b}{bits[48:60]}10{bits[60:]}", 2))


def mask(secret, stored):
    if isinstance(stored, int):
        return unpack(encrypt(secret, b"uuidx mask bigint", stored % 2**64), 4)
    if stored.version != 7:
        raise ValueError("not a version 7 UUID")
    return unpack(encrypt(secret, b"uuidx mask uuid", pack(stored)), 4)


def unmask(secret, public):
    if public.version != 4:
        return None
    return unpack(decrypt(secret, b"uuidx mask uuid", pack(public)), 7)


def unmask_bigint(secret, public):
    n = decrypt(secret, b"uuidx mask bigint", pack(public))
    if public.version != 4 or n >= 2**64:
        return None
    return n - 2**64 if n >= 2**63 else n
