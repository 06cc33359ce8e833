// Covers Hadoop's hadoop.security.sensitive-config-keys, and the names that people give their own secrets.
const SECRET_NAME =
  /secret|passw(or)?d|passphrase|credentials?$|token$|(access|account|encryption|private|api)[._-]?key|server-side-encryption\.key|ssl\.keystore\.pass$|fs\.azure\.sas\./i;

/** Whether a property or a variable, going by its name, holds something that must not be shown or recorded. */
export function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Whether a property opens a store. Howdah uses such a one itself, and hands it to no task or record. */
export function isStoreCredential(name: string): boolean {
  return /^(fs|dfs|ssl|hadoop\.security|howdah\.hdfs)\./.test(name) && looksSecret(name);
}
