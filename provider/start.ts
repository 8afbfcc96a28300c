// Loads the plugin bundle that lies beside this file.
require("./provider.cjs");
