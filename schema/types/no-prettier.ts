// The build puts this empty module in Prettier's place. json-schema-to-typescript imports it even when told not to format.
export {};
