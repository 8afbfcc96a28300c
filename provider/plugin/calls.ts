import { type DynamicValue, typeOfBlock } from "../../schema/block.ts";
import * as wire from "../../schema/wire/generated/tfplugin6.ts";
import { type Diagnostic, diagnosticOf } from "../diagnostics.ts";
import type { Catalogue, DataSource, Implementation, Resource, Result } from "./api.ts";
import { describeProvider } from "./describe.ts";
import { encodeDiagnostics } from "./diagnostics.ts";
import { type Attributes, dispatcher, named } from "./dispatch.ts";
import { decodeBlock, decodeValue, encodeValue } from "./values.ts";

type Methods = typeof wire.ProviderDefinition.methods;
export type Calls = {
  [K in keyof Methods]: (
    request: ReturnType<Methods[K]["requestType"]["decode"]>,
  ) => Promise<ReturnType<Methods[K]["responseType"]["decode"]>>;
};

/** One handler for each call of the protocol. */
export function createCalls<C extends Catalogue>(catalogue: C, provider: Implementation<C>): Calls {
  const resource = dispatcher<Resource<Attributes>>(catalogue.resources, provider.resources);
  const dataSource = dispatcher<DataSource<Attributes>>(catalogue.dataSources, provider.dataSources);
  const ephemeral = dispatcher<DataSource<Attributes>>(catalogue.ephemeralResources, provider.ephemeralResources);
  const read = (target: DataSource<Attributes>, { config }: { config: Attributes }): Promise<Result<unknown>> =>
    target.read(config);
  const importResource = resource<wire.ImportRequest>((target, { id }) => target.import(id));
  const openEphemeral = ephemeral<wire.ConfigRequest>(read);
  const nothing = async (): Promise<wire.Empty> => ({});

  return {
    getProviderSchema: async () => describeProvider(catalogue, provider.stateVersions),
    getFunctions: async () => describeProvider(catalogue, provider.stateVersions),
    getResourceIdentitySchemas: nothing,
    validateProviderConfig: nothing,
    closeEphemeralResource: nothing,
    async stopProvider() {
      provider.stop();
      return {};
    },
    async configureProvider({ config }) {
      const warnings = provider.configure(decodeBlock(config?.msgpack, typeOfBlock(catalogue.provider)) as never);
      return { diagnostics: encodeDiagnostics(warnings) };
    },

    validateResourceConfig: resource<wire.ConfigRequest>(validate),
    upgradeResourceState: resource((target, { version, rawState }) => ({ values: target.upgrade(version, rawState) })),
    readResource: resource(
      (target, request) => target.read({ values: request.currentState, private: request.private }),
      (request) => ({ values: request.currentState, private: request.private }),
    ),
    planResourceChange: resource((target, { priorState, config, priorPrivate }) =>
      target.plan({ prior: priorState, config, private: priorPrivate }),
    ),
    applyResourceChange: resource(
      (target, { priorState, plannedState, config, plannedPrivate }) =>
        target.apply({ prior: priorState, planned: plannedState, config, private: plannedPrivate }),
      ({ priorState, plannedPrivate }) => ({ values: priorState, private: plannedPrivate }),
    ),
    async importResourceState(request) {
      const { diagnostics, ...imported } = await importResource(request);
      const hasFailed = diagnostics.some(({ severity }) => severity === wire.Diagnostic_Severity.ERROR);
      return { imported: hasFailed ? [] : [{ typeName: request.typeName, ...imported }], diagnostics };
    },
    moveResourceState: resource((target, request) =>
      target.move({
        providerAddress: request.sourceProviderAddress,
        typeName: request.sourceTypeName,
        stateJson: request.sourceState,
        private: request.sourcePrivate,
      }),
    ),

    validateDataResourceConfig: dataSource<wire.ConfigRequest>(validate),
    readDataSource: dataSource<wire.ConfigRequest>(read),
    validateEphemeralResourceConfig: ephemeral<wire.ConfigRequest>(validate),
    async openEphemeralResource(request) {
      const { state, diagnostics } = await openEphemeral(request);
      return { result: state, diagnostics };
    },

    async callFunction({ name, arguments: [argument] }) {
      try {
        const { parameter, returns } = named(catalogue.functions, name);
        const call = named(await provider.functions(), name);
        const result = call(decodeValue(argument?.msgpack, parameter.type) as DynamicValue);
        return { result: { msgpack: encodeValue(result, returns) } };
      } catch (error) {
        const { summary, detail } = diagnosticOf(error);
        return { error: { text: `${summary}. ${detail}`.replace(/\.\s*$/, "") } };
      }
    },
  };
}

function validate(target: Pick<Resource<Attributes>, "validate">, { config }: { config: Attributes }): Result<null> {
  const diagnostics: Diagnostic[] = [];
  target.validate(config, (warning) => diagnostics.push(warning));
  return { values: null, diagnostics };
}
