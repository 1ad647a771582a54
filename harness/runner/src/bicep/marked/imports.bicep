import { shared, long as short, greet } from 'parts/shared.bicep'
import * as all from 'parts/more.bicep'

output i string = '${shared}${short.k}${greet()}${all.more}${all.wave()}imports:4'
