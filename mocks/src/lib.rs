//! The stand-in Azure and Microsoft Graph of armrepro. Internal: no stable API.
