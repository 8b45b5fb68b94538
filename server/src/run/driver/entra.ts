// Microsoft Entra credentials. Nothing here asks for a token until a server does, during the login.
import { ClientSecretCredential, DefaultAzureCredential, type TokenCredential } from '@azure/identity';
import type { Connection } from '../connection';

const SQL_SCOPES = [
  'database.windows.net',
  'database.usgovcloudapi.net',
  'database.chinacloudapi.cn',
  'sql.azuresynapse.net',
].map((audience) => `https://${audience}/.default`);

export function entraCredential({ authentication, tenantId, user, password }: Connection): TokenCredential {
  return forSqlOnly(
    authentication === 'entra-service-principal'
      ? new ClientSecretCredential(tenantId ?? '', user, password)
      : new DefaultAzureCredential({ tenantId, managedIdentityClientId: user || undefined }),
  );
}

/** The server names what the token is for. Left alone, the driver would fetch it one for Key Vault or a mailbox. */
export function forSqlOnly(credential: TokenCredential): TokenCredential {
  return {
    async getToken(scopes, options) {
      const foreign = [scopes].flat().find((scope) => !SQL_SCOPES.includes(scope));
      if (foreign !== undefined) throw new Error(`the server asked for a token for ${foreign}, which is not SQL.`);
      return credential.getToken(scopes, options);
    },
  };
}
