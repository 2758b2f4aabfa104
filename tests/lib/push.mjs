// A browser's side of Web Push.
import assert from 'node:assert/strict';
import { createDecipheriv, createECDH, hkdfSync, randomBytes } from 'node:crypto';

/** A `subscription` to the endpoint, as a browser would send it, and `decrypt` for what arrives there. */
export function pushReceiver(endpoint) {
  const ecdh = createECDH('prime256v1');
  const point = ecdh.generateKeys();
  const auth = randomBytes(16);
  const derive = (secret, salt, info, length) => Buffer.from(hkdfSync('sha256', secret, salt, info, length));

  return {
    subscription: { endpoint, expirationTime: null, keys: { p256dh: point.toString('base64url'), auth: auth.toString('base64url') } },
    decrypt(message) {
      const [salt, sender, record] = [message.subarray(0, 16), message.subarray(21, 86), message.subarray(86)];
      const secret = derive(ecdh.computeSecret(sender), auth, Buffer.concat([Buffer.from('WebPush: info\0'), point, sender]), 32);
      const key = derive(secret, salt, 'Content-Encoding: aes128gcm\0', 16);
      const decipher = createDecipheriv('aes-128-gcm', key, derive(secret, salt, 'Content-Encoding: nonce\0', 12));
      decipher.setAuthTag(record.subarray(-16));
      const plain = Buffer.concat([decipher.update(record.subarray(0, -16)), decipher.final()]);
      assert.equal(plain.at(-1), 2);
      return JSON.parse(plain.subarray(0, -1));
    },
  };
}
