//! Turns a Bicep or Azure Resource Manager bug report into a regression test that runs offline.
